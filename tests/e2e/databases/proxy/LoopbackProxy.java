import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelOption;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import org.apache.shardingsphere.proxy.config.ProxyConfigurationLoader;
import org.apache.shardingsphere.proxy.frontend.netty.ServerHandlerInitializer;
import org.apache.shardingsphere.proxy.frontend.protocol.FrontDatabaseProtocolTypeFactory;
import org.apache.shardingsphere.proxy.initializer.BootstrapInitializer;

/** Starts ShardingSphere-Proxy on a loopback port. Its own main class listens on every interface. */
public final class LoopbackProxy {
  public static void main(String[] args) throws Exception {
    int port = Integer.parseInt(args[0]);
    new BootstrapInitializer().init(ProxyConfigurationLoader.load("/conf/"), port);
    new ServerBootstrap()
        .group(new NioEventLoopGroup())
        .channel(NioServerSocketChannel.class)
        .childOption(ChannelOption.TCP_NODELAY, true)
        .childHandler(new ServerHandlerInitializer(FrontDatabaseProtocolTypeFactory.getDatabaseType()))
        .bind("127.0.0.1", port).sync()
        .channel().closeFuture().sync();
  }
}
